import json

import pytest

from tests.cli.test_ideas import PAIR, run_cli

__all__ = ["run_cli"]
START_ARGUMENTS = "trials", "start", *PAIR, "--from", "2025-03-17", "--rung-up", "prices"


def get_single_trial(run_cli):
    (trial,) = json.loads(run_cli("trials", "--json").stdout)
    return trial


def test_start_prints_the_duration_and_the_calendar(run_cli):
    weeks = json.loads(run_cli("trials", "plan", *PAIR, "--json").stdout)["weeks"]
    result = run_cli(*START_ARGUMENTS)
    assert f"{weeks} weeks" in result.stderr
    assert result.stdout.count(" ON") == len(get_single_trial(run_cli)["on_days"]) == 7 * weeks // 2
    assert run_cli("trials", "calendar", "1").stdout == result.stdout
    assert "Too early to tell" in run_cli("trials").stdout


def test_trial_can_be_corrected_stopped_and_removed(run_cli):
    run_cli(*START_ARGUMENTS)
    day = get_single_trial(run_cli)["on_days"][0]
    run_cli("trials", "correct", "1", day, "off")
    run_cli("trials", "rung-up", "1", "item", "--till-name", "Lunch deal")
    assert day not in get_single_trial(run_cli)["on_days"]
    assert get_single_trial(run_cli)["rung_up"] == "item"
    run_cli("trials", "stop", "1")
    assert get_single_trial(run_cli)["ended"]
    run_cli("trials", "remove", "1")
    assert json.loads(run_cli("trials", "--json").stdout) == []


def test_past_offer_gets_a_verdict_immediately(run_cli):
    result = run_cli("trials", "start", "Wrap", "Crisps", "--from", "2025-02-17", "--every-day", "4", "--json")
    trial = json.loads(result.stdout)
    assert (trial["verdict"], trial["days_compared"]) == ("too-early", 28)
    assert float(trial["margin_change"]["low"]) < 0 < float(trial["margin_change"]["high"])


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (("trials", "start", *PAIR), "--rung-up"),
        (("trials", "start", *PAIR, "--rung-up", "item"), "name that the deal has"),
        (("trials", "stop", "7"), "no trial 7"),
    ],
)
def test_error_message_names_the_cause(run_cli, arguments, expected_message):
    result = run_cli(*arguments)
    assert result.exit_code
    assert expected_message in result.stderr
