"""Makes docs/demo.png by playing the demo in Chromium: python -m scripts.screenshot"""

import asyncio
import shutil
import sys
from pathlib import Path

from playwright.async_api import async_playwright

from bot.sandbox.demo import open_demo
from bot.settings import load_settings

PICTURE = Path(__file__).parents[1] / "docs" / "demo.png"
STEPS_TO_THE_APPROVAL = 5


async def main() -> None:
    if not (chromium := shutil.which("chromium")):
        sys.exit("chromium is not on PATH. On Debian: apt-get install chromium")
    settings = load_settings(mycelium_catalog="sample", mycelium_llm="none", port=0)
    async with open_demo(settings) as url, async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium)
        page = await browser.new_page(
            viewport={"width": 1440, "height": 960}, device_scale_factor=1.5
        )
        await page.goto(url)
        for number in range(STEPS_TO_THE_APPROVAL):
            await page.locator("#steps button").nth(number).click()
        await page.locator("#entry summary", has_text="Investigation").wait_for()
        await page.locator("#steps .next button:enabled").wait_for()
        await page.locator(".thread").last.evaluate("thread => thread.scrollIntoView()")
        await page.screenshot(path=PICTURE)
        await browser.close()


if __name__ == "__main__":
    asyncio.run(main())
