use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::time::{Sleep, sleep};

/// A connection that fails when its client takes too long over a request's head, or stops taking a reply.
///
/// hyper's own timer also counts the idle time before a request, which may rightly be far longer.
pub(super) struct Deadlines<Stream> {
    stream: Stream,
    patience: Duration,
    /// Set while a handler runs, when what arrives is a body and not a head.
    handling: Arc<AtomicBool>,
    head: Option<Pin<Box<Sleep>>>,
    stalled_write: Option<Pin<Box<Sleep>>>,
}

impl<Stream: Unpin> Deadlines<Stream> {
    pub(super) fn new(stream: Stream, patience: Duration, handling: Arc<AtomicBool>) -> Self {
        Self { stream, patience, handling, head: Some(Box::pin(sleep(patience))), stalled_write: None }
    }

    fn write_with<T>(
        &mut self,
        context: &mut Context,
        write: impl FnOnce(Pin<&mut Stream>, &mut Context) -> Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        let progress = write(Pin::new(&mut self.stream), context);
        if progress.is_ready() {
            self.stalled_write = None;
            return progress;
        }
        expiry(self.stalled_write.get_or_insert_with(|| Box::pin(sleep(self.patience))), context)
    }
}

fn expiry<T>(deadline: &mut Pin<Box<Sleep>>, context: &mut Context) -> Poll<io::Result<T>> {
    ready!(deadline.as_mut().poll(context));
    Poll::Ready(Err(io::ErrorKind::TimedOut.into()))
}

impl<Stream: AsyncRead + Unpin> AsyncRead for Deadlines<Stream> {
    fn poll_read(self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let this = self.get_mut();
        let progress = Pin::new(&mut this.stream).poll_read(context, buffer);
        if this.handling.load(Ordering::Relaxed) {
            this.head = None;
        } else if progress.is_ready() {
            this.head.get_or_insert_with(|| Box::pin(sleep(this.patience)));
        } else if let Some(deadline) = &mut this.head {
            return expiry(deadline, context);
        }
        progress
    }
}

impl<Stream: AsyncWrite + Unpin> AsyncWrite for Deadlines<Stream> {
    fn poll_write(self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(context, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        slices: &[IoSlice],
    ) -> Poll<io::Result<usize>> {
        // A reply shows that the head arrived whole.
        self.head = None;
        self.write_with(context, |stream, context| stream.poll_write_vectored(context, slices))
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.write_with(context, AsyncWrite::poll_flush)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        self.write_with(context, AsyncWrite::poll_shutdown)
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::AsyncWriteExt;

    use super::*;

    #[tokio::test]
    async fn a_client_that_takes_no_reply_is_given_up() {
        let (_client, server) = tokio::io::duplex(16);
        let mut server = Deadlines::new(server, Duration::from_millis(10), Arc::default());
        assert_eq!(server.write_all(&[0; 17]).await.unwrap_err().kind(), io::ErrorKind::TimedOut);
    }
}
