import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from fastapi.responses import HTMLResponse

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
TOKEN = "0123456789abcdef"
TEXT = "😀 Ada met Omar </script><b>bold</b> &amp;"


@pytest.mark.skipif(CHROMIUM is None, reason="needs chromium on PATH")
def test_page_requests_token_then_draws_prediction(start_service, tmp_path):
    service = start_service(token=TOKEN, max_body_bytes=1000)
    page = service.client.get("/")
    script = Path(__file__).with_name("use_page.js").read_text(encoding="utf-8")
    arguments = json.dumps([TEXT, TOKEN]).replace("<", "\\u003c")
    source = f"{page.text}<script>{script}; usePage(...{arguments})</script>"
    headers = {"Content-Security-Policy": page.headers["Content-Security-Policy"]}
    service.app.get("/scripted")(lambda: HTMLResponse(source, headers=headers))

    command = [
        CHROMIUM,
        "--headless",
        "--disable-gpu",
        "--disable-background-networking",
        "--disable-component-update",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        f"--user-data-dir={tmp_path}",
        *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
        "--virtual-time-budget=60000",
        "--dump-dom",
        f"http://127.0.0.1:{service.port}/scripted",
    ]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, check=True)
    states = json.loads(html.unescape(re.search("<title>(.*?)</title>", dom.stdout)[1]))

    unauthorized, predicted, oversized = states
    assert unauthorized["status"] == "Enter the server's token."
    assert unauthorized["isTokenVisible"]
    assert predicted["status"] == "Entities: 2. Relations: 1."
    assert predicted["lines"] == [TEXT]
    assert sorted(predicted["captions"]) == ["Name", "Name", "knows"]
    assert (predicted["arrowheadCount"], predicted["injectedCount"]) == (1, 0)
    assert oversized["status"].startswith("413")
    assert oversized["lines"] == []
