import pytest

from posbasket.core.bidi import isolate_rtl_names


@pytest.mark.parametrize(
    "marked_text",
    [
        "62 of 100 [עוגה] buyers also take [قهوة 2]; 9 of 100 other customers do.",
        "[עוגה] + [قهوة عربية ٢] → [תה]",
        "[תה], [קולה 330ml], [חלב 3%], 12 more",
        "Margin on [מים 1.5]: 1.80.",
        "[قهوة (كبير)] (12 baskets)",
        "<p>[צ&#39;יפס &amp; סלט]</p><p>7</p>",
        "Café au lait; 9 抹茶",
        "قهوة 2",
    ],
)
def test_each_rtl_name_is_isolated(marked_text):
    text = marked_text.replace("[", "").replace("]", "")
    assert isolate_rtl_names(text) == marked_text.replace("[", "\u2067").replace("]", "\u2069")
