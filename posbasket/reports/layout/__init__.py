"""Templates, fonts and pagination of printed documents."""
