"""Test a frozen posbasket end to end, with no Python on PATH and in a directory with spaces and accents.

python packaging/smoke_test.py ARCHIVE_OR_DIRECTORY [--old-processor]
"""

import argparse
import json
import shutil
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from app_driver import TIMEOUT_SECONDS, AppDriver, check_condition, create_test_directory, get_executable
from sample_exports import (
    ANTECEDENT,
    CONSEQUENT,
    CSV_FILENAME,
    PAIR,
    PAIR_INTERVAL,
    RECEIPTS_PER_EXPORT,
    XLSX_FILENAME,
    write_exports,
)


def check_import_and_mining(app: AppDriver) -> None:
    write_exports(app.working_directory)
    for filename in (CSV_FILENAME, XLSX_FILENAME):
        receipt_count = app.run_json_command("import", filename)["receipts_added"]
        check_condition(receipt_count == RECEIPTS_PER_EXPORT, f"imports a {Path(filename).suffix} file")
    expected_rules = {(*PAIR, 2 * RECEIPTS_PER_EXPORT // PAIR_INTERVAL)}
    for algorithm in ("auto", "apriori", "apriori-tid", "eclat", "fp-growth"):
        rules = app.run_json_command(
            "rules", "--min-support", "0.15", "--min-confidence", "1", "--algorithm", algorithm
        )
        actual_rules = {(*rule["antecedent"], *rule["consequent"], rule["count"]) for rule in rules}
        check_condition(actual_rules == expected_rules, f"mines with {algorithm}")
    pairings = [set(pairing["products"]) for pairing in app.run_json_command("pairings")]
    check_condition(set(PAIR) in pairings, "finds the pairing")
    check_condition(app.run_json_command("suggest", ANTECEDENT)[0]["product"] == CONSEQUENT, "suggests the consequent")


def check_main_workflow(app: AppDriver) -> None:
    """Import, mine, export a spreadsheet and write the report, through the command line."""
    check_condition("import" in app.run_command("--help"), "loads every command")
    check_import_and_mining(app)
    check_condition(ANTECEDENT in app.run_command("products"), "prints names in UTF-8")
    app.run_command("rules", "--output", "règles.xlsx")
    check_condition((app.working_directory / "règles.xlsx").read_bytes().startswith(b"PK"), "exports a spreadsheet")
    app.run_command("report", "--pdf", "résumé.pdf")
    report = (app.working_directory / "résumé.pdf").read_bytes()
    check_condition(report.startswith(b"%PDF") and b"NotoSans" in report, "writes the PDF in the bundled font")


def check_till_link(app: AppDriver) -> None:
    arguments = ["serve", "--port", "0", "--json"]
    with app.start_process(*arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout
            endpoint = json.loads(server.stdout.readline())
            headers = {"Authorization": f"Bearer {endpoint['token']}", "Content-Type": "application/json"}
            with closing(HTTPConnection(urlsplit(endpoint["url"]).netloc, timeout=TIMEOUT_SECONDS)) as connection:
                connection.request("POST", "/suggest", json.dumps({"cart": [ANTECEDENT]}), headers)
                suggestions = json.load(connection.getresponse())["suggestions"]
            check_condition(suggestions[0]["product"] == CONSEQUENT, "responds over the till link")
        finally:
            server.kill()


def check_bundle(bundle_directory: Path, working_directory: Path) -> None:
    app = AppDriver([get_executable(bundle_directory, "posbasket")], working_directory)
    check_main_workflow(app)
    check_till_link(app)
    tested_kernels = app.run_json_command("selftest", "--screenshots", "screenshots")["kernels"]
    check_condition(list(working_directory.glob("screenshots/*.png")), "passes its selftest")
    bundled_kernels = list(bundle_directory.glob("*/posbasket/**/*_kernel.*"))
    check_condition(len(tested_kernels) == len(bundled_kernels), "tests every kernel in its selftest")
    with AppDriver([get_executable(bundle_directory, "posbasket-window")], working_directory).open_window():
        check_condition(not (app.home_directory / "errors.log").exists(), "logs no error")
    check_condition(list(bundle_directory.glob("*/posbasket/resources/manual/*.md")), "contains the manual")
    notices_text = (bundle_directory / "THIRD-PARTY-NOTICES.txt").read_text("utf-8")
    check_condition("GNU LESSER" in notices_text, "contains the notices")


def check_without_avx(bundle_directory: Path, working_directory: Path) -> None:
    print("On a processor without AVX:", flush=True)
    emulator = shutil.which("qemu-x86_64") or sys.exit("--old-processor needs qemu-x86_64, which is not on PATH.")
    executable = get_executable(bundle_directory, "posbasket")
    check_import_and_mining(AppDriver([emulator, "-cpu", "Nehalem", executable], working_directory))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a release archive, or a bundle's directory")
    parser.add_argument("--old-processor", action="store_true", help="also import and mine on an emulated Nehalem")
    options = parser.parse_args()
    with create_test_directory() as parent_directory:
        bundle_directory = parent_directory / "posbasket"
        if options.build.is_dir():
            shutil.copytree(options.build, bundle_directory, symlinks=True)
        else:
            shutil.unpack_archive(options.build, parent_directory)
        with create_test_directory() as working_directory:
            check_bundle(bundle_directory, working_directory)
        if options.old_processor:
            with create_test_directory() as working_directory:
                check_without_avx(bundle_directory, working_directory)


if __name__ == "__main__":
    main()
