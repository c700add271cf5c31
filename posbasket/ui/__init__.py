"""The Qt desktop front end. See `tasks` for the threading contract, and `session` for the state that pages display."""
