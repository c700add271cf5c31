"""The bar chart of pairings: a filled bar for the observed basket count, above an outlined bar for the expected."""

from collections.abc import Sequence

from posbasket.core.formats import Formats
from posbasket.insights.pairings import Pairing
from posbasket.reports.layout.blocks import Block, Box, PositionedBlock, add_top_rule, overlay_blocks, stack_blocks
from posbasket.reports.layout.templates import MacroTemplate

TEMPLATE = MacroTemplate("chart")
CHART_WIDTH_FRACTION = 0.27  # of a row's width
GUTTER, VALUE_LABEL_WIDTH, BAR_HEIGHT = 12, 48, 10
LEGEND_BAR_LENGTH = 2 * BAR_HEIGHT


def build_chart_legend(width: float) -> Block:
    observed_label = TEMPLATE.render_block("legend_label", width, True)
    expected_label = TEMPLATE.render_block("legend_label", width, False)
    expected_x = LEGEND_BAR_LENGTH + observed_label.used_width + 2 * GUTTER
    legend = overlay_blocks(
        PositionedBlock(_build_bar(LEGEND_BAR_LENGTH, observed_label, is_filled=True)),
        PositionedBlock(_build_bar(LEGEND_BAR_LENGTH, expected_label, is_filled=False), expected_x),
    )
    return stack_blocks(legend, Block(5))


def build_chart_rows(pairings: Sequence[tuple[Pairing, str]], formats: Formats, width: float) -> list[Block]:
    """Return one row for each (pairing, description) in the non-empty `pairings`. All bars share a zero-based scale."""
    text_width = width * (1 - CHART_WIDTH_FRACTION)
    max_count = max(max(pairing.count, pairing.expected) for pairing, _description in pairings)
    pixels_per_basket = (width * CHART_WIDTH_FRACTION - VALUE_LABEL_WIDTH) / max_count
    rows = []
    for pairing, description in pairings:
        bars = []
        for count, is_observed in ((pairing.count, True), (pairing.expected, False)):
            label = TEMPLATE.render_block("value_label", VALUE_LABEL_WIDTH, formats.format_number(count), is_observed)
            bars.append(_build_bar(count * pixels_per_basket, label, is_filled=is_observed))
        text = TEMPLATE.render_block("pairing", text_width - GUTTER, pairing, description)
        row = overlay_blocks(PositionedBlock(text), PositionedBlock(stack_blocks(*bars), text_width))
        rows.append(add_top_rule(row, width, 4))
    return rows


def _build_bar(length: float, label: Block, is_filled: bool) -> Block:
    bar = Box(max(length, 1), BAR_HEIGHT, 0 if is_filled else 1)
    return overlay_blocks(PositionedBlock(bar, 0, (label.height - BAR_HEIGHT) / 2), PositionedBlock(label, length + 5))
