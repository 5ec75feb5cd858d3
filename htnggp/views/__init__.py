"""Plans, boards, libraries and reports, as people read them."""
