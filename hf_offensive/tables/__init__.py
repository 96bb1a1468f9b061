"""Users' tables: reading, writing and scoring them."""
