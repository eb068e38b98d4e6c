"""The report as an email, and as the short text of a chat message."""

from email import policy
from email.message import EmailMessage
from email.utils import formatdate, make_msgid
from pathlib import Path
from typing import Any

from liftgate.reporting.render import render, render_card
from liftgate.reporting.selection import breaches, rule_title
from liftgate.schemas.result import Report
from liftgate.text import listing, printable
lazy from liftgate.reporting.charts import charts
lazy from liftgate.reporting.figures import as_png
lazy from liftgate.reporting.timelines import time_charts


def subject(report: Report) -> str:
    asides = []
    if (
        report.history
        and len(report.history.trend) > 1
        and report.history.trend[-2].verdict != report.verdict
    ):
        asides.append(f"was {report.history.trend[-2].verdict}")
    if report.history and report.history.unchanged_since:
        asides.append("input unchanged")
    if report.recoveries:
        asides.append("another alarm has ended" if report.alarm_findings else "recovered")
    if report.awaits_labels:
        asides.append("no labels yet")
    if drifted := [name for name, drift in report.drift.items() if drift.moved and drift.of == "column"]:
        asides.append(f"drift in {listing(drifted, 2)}")
    if warnings := breaches(report):
        more = f" and {len(warnings) - 1:,} more" if warnings[1:] else ""
        asides.append(f"warning: {rule_title(warnings[0])}{more}")
    lead = f"{report.verdict.upper()}: {report.name}"
    if report.monitor and report.monitor.headline:
        # "PASS" is left out, since a filter or a hurried reader would stop at it.
        gate = "" if report.verdict == "pass" else f" and {report.verdict.upper()}"
        lead = f"ALARM{gate}: {report.name}: {report.monitor.headline}"
    return printable(lead) + (f" ({', '.join(asides)})" if asides else "")


def addressed(title: str, sender: str, recipients: list[str]) -> EmailMessage:
    """A message with its headers alone."""
    message = EmailMessage(policy.SMTP.clone(cte_type="7bit"))
    # "=?" would start an encoded word, in which a name could hide anything.
    message["Subject"] = f"[liftgate] {printable(title).replace('=?', '= ?')}"
    message["From"] = sender
    if recipients:
        message["To"] = ", ".join(recipients)
    message["Date"] = formatdate(localtime=True)
    # With no domain given, an id would look up this machine's name and disclose it.
    message["Message-ID"] = make_msgid(domain=message["From"].addresses[0].domain)
    message["Auto-Submitted"] = "auto-generated"
    return message


def plain_text(report: Report, templates: Path | None = None) -> str:
    return render("email.txt.j2", report, templates)


def compose(
    report: Report, sender: str, recipients: list[str], templates: Path | None = None
) -> EmailMessage:
    """Plain text and HTML as alternatives, the charts inside the HTML one, and the card attached."""
    message = addressed(subject(report), sender, recipients)
    image_id, monitor_id = make_msgid(domain="liftgate"), make_msgid(domain="liftgate")

    message.set_content(plain_text(report, templates))
    ids = {"image_id": image_id.strip("<>"), "monitor_id": monitor_id.strip("<>")}
    message.add_alternative(render("email.html.j2", report, templates, **ids), subtype="html")
    if report.verdict != "error":
        html: Any = message.get_body(("html",))
        for chart in charts(report)[:1] if report.metrics else ():
            html.add_related(
                as_png(chart), "image", "png", cid=image_id, filename="curve.png", disposition="inline"
            )
        for over_time in time_charts(report)[:1]:
            html.add_related(
                as_png(over_time),
                "image",
                "png",
                cid=monitor_id,
                filename="monitor.png",
                disposition="inline",
            )
    card = render_card(report, templates).encode()
    message.add_attachment(card, "text", "html", filename="card.html", params={"charset": "utf-8"})
    return message
