from dataclasses import replace

from playwright.sync_api import expect

from oneout.reports import page as report_page
from oneout.reports.page import render_report

from support import make_data, toy_audit

SCRIPT = "<script>document.title='ran'</script>$x_$"


def html(audit):
    return render_report(audit.summary, audit.people, audit.removals).decode()


def test_a_users_text_stays_text(page):
    data = make_data()
    data = replace(data, name=SCRIPT, noun=SCRIPT, ids=(SCRIPT,) * 50, classes=(SCRIPT, "b"))
    page.set_content(html(toy_audit(data, range(20), controls=True)))
    expect(page.locator("#flipped tbody td").first).to_have_text(SCRIPT)
    expect(page.locator("script")).to_have_count(1)
    assert page.title() == f"oneout audit: {SCRIPT}, neighbour"


def test_a_long_table_is_cut_and_says_so(monkeypatch):
    monkeypatch.setattr(report_page, "LISTED_PEOPLE", 2)
    audit = toy_audit(make_data(), range(20))
    assert f"the first 2 of {audit.summary['flipped']['all']}," in html(audit)
    assert html(audit).count("<tr><td>p") == 2


def test_a_model_with_no_removals_claims_no_stability():
    text = html(toy_audit(make_data(), []))
    assert "says nothing about its stability" in text
    assert "<svg" not in text
