"""The Pydantic models: operators, methods, constraints, domains, plans and libraries."""
