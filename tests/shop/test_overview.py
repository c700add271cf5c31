from datetime import date, timedelta

import pytest

from posbasket import Shop
from posbasket.shop.missing_days import find_missing_days
from posbasket.shop.overview import Overview

MONDAY = date(2024, 1, 1)


def to_dates(offsets):
    return [MONDAY + timedelta(offset) for offset in offsets]


@pytest.mark.parametrize(
    ("open_offsets", "expected_offsets"),
    [
        pytest.param([], [], id="no sales"),
        pytest.param([0, 1, 3], [2], id="in the first week any gap counts"),
        pytest.param([day for day in range(70) if day % 7 < 6 and day != 30], [30], id="closed on Sundays"),
        pytest.param([day for day in range(280) if day % 7 or day > 140], [], id="opens on Mondays later"),
    ],
)
def test_gap_is_missing_only_on_a_weekday_that_is_usually_open(open_offsets, expected_offsets):
    assert find_missing_days(to_dates(open_offsets)) == to_dates(expected_offsets)


def test_traffic_is_averaged_over_the_open_days_of_each_weekday(tmp_path):
    timestamps = ["2024-01-01 09:10", "2024-01-01 09:50", "2024-01-08 09:30", "2024-01-08 14:00", "2024-01-13 11:00"]
    rows = [f"{number},{timestamp},Coffee" for number, timestamp in enumerate(timestamps, 1)]
    (export_path := tmp_path / "sales.csv").write_text("\n".join(["Receipt,Date,Item", *rows]))
    with Shop.open(tmp_path / "shop.posbasket") as shop:
        assert not any(map(any, Overview.from_shop(shop).hourly_traffic))
        shop.import_files([export_path])
        traffic = Overview.from_shop(shop).hourly_traffic
    nonzero_traffic = {
        (day, hour): mean_count
        for day, hours in enumerate(traffic)
        for hour, mean_count in enumerate(hours)
        if mean_count
    }
    assert nonzero_traffic == {(0, 9): 1.5, (0, 14): 0.5, (5, 11): 1}
