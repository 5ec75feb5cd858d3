"""Rule sheets in the Game Description Language: read, validated and made ready to run."""
