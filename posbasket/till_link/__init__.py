"""A JSON-over-HTTP service on the loopback interface that provides suggestions to the till's software."""

from posbasket.till_link.service import TillLink, generate_token

__all__ = ["TillLink", "generate_token"]
