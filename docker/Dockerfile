# From the repository's root: docker build -f docker/Dockerfile -t asktell .
ARG BUILDER=docker.io/library/rust:1.95-slim-bookworm

FROM ${BUILDER} AS build
WORKDIR /src
COPY . .
RUN cargo build --release --locked --package asktell
# The executable, the libraries that it links, and the authorities for a PostgreSQL reached over TLS.
RUN install -D target/release/asktell /image/usr/local/bin/asktell \
    && cp --parents --dereference --target-directory /image \
        $(ldd target/release/asktell | grep --only-matching '/[^ ]*') /etc/ssl/certs/ca-certificates.crt \
    && mkdir /empty

FROM scratch
COPY --from=build /image /
COPY --from=build --chown=10001:10001 /empty /data
USER 10001:10001
WORKDIR /data
VOLUME /data
ENV PATH=/usr/local/bin ASKTELL_LISTEN=0.0.0.0:8080 ASKTELL_DATABASE=sqlite:///data/asktell.db
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=6s --start-period=30s CMD ["asktell", "health"]
ENTRYPOINT ["asktell"]
CMD ["serve"]
