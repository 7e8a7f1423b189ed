//! Durable storage of asktell studies on SQLite or PostgreSQL.
