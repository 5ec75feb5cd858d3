"""What play teaches: operators, and the parts that entities play."""
