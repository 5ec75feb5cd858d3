"""Bridges to other libraries: `gtpyhop`, `pyhop` and `gymnasium`. Each is imported on its own."""
