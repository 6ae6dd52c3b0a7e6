"""SQLAlchemy tables and Alembic migrations, the same for SQLite and PostgreSQL."""
