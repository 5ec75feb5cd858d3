"""What play teaches: operators, what entities mean, evaluations, methods and the library."""
