//! The HTTP service of asktell.
