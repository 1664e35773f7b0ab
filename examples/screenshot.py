"""Draw the README's screenshot from a real run on Adult.

python examples/screenshot.py docs/screenshot.svg
"""

import asyncio
import os
import re
import sys
import tempfile
from pathlib import Path

from fairrr_plugins.study import Settings
from fairrr_tui.app import FairRRApp
from fairrr_tui.memory import FOLDER_VARIABLE


async def screenshot() -> str:
    app = FairRRApp(Settings("adult", delta=0.02))
    async with app.run_test(size=(124, 36)) as pilot:
        await pilot.pause()
        await app.workers.wait_for_complete([w for w in app.workers if w.node is app.screen])
        await pilot.pause(0.5)
        return app.export_screenshot(title="fairrr-tui adult --delta 0.02", simplify=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as state:
        os.environ[FOLDER_VARIABLE] = state  # Not among the user's recent files.
        svg = asyncio.run(screenshot())
    # Without its web fonts the picture needs no network, and any monospace font will do.
    svg = re.sub(r"@font-face \{.*?\}|<!--.*?-->", "", svg, flags=re.DOTALL)
    svg = svg.replace("Fira Code", "DejaVu Sans Mono, Menlo, Consolas")
    Path(sys.argv[1] if sys.argv[1:] else "screenshot.svg").write_text(svg, encoding="utf-8")
