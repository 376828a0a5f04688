"""Checks the page and the SARIF file that report.cu makes."""

import json
import sys
from html.parser import HTMLParser
from pathlib import Path


class Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.tags: list[tuple[str, dict[str, str | None]]] = []
        self.text = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data: str) -> None:
        self.text += data


page = Page()
page.feed(Path(sys.argv[1]).read_text())
names = [tag for tag, _ in page.tags]
assert "script" not in names and names.count("svg") == 1
assert "// </td><script>alert({0})</script>" in page.text
assert "Y holds at least" in page.text and "4 bytes at 16, just past the end" in page.text
rows = {f"#{each['id']}": each["class"] for tag, each in page.tags if "id" in each}
links = [rows[str(each["href"])] for _, each in page.tags if "href" in each]
assert links[0] == "violated" and "unchecked" in rows.values()
assert not any("src" in each for _, each in page.tags)

log = json.loads(Path(sys.argv[2]).read_text())
(run,) = log["runs"]
kinds = [result["ruleId"] for result in run["results"]]
assert log["version"] == "2.1.0"
assert kinds == ["out-of-bounds", "invalid-free", "unchecked"], kinds
assert {rule["id"] for rule in run["tool"]["driver"]["rules"]} == set(kinds)
place = run["results"][0]["locations"][0]["physicalLocation"]
assert place["artifactLocation"] == {"uri": "a%26b%20%231.cu", "uriBaseId": "SRCROOT"}
assert "alert({{0}})" in run["results"][0]["message"]["text"]
