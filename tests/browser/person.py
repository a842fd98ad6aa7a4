"""Works the page by touch, finding things by the words on the screen."""

import re
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect

TABLET = {"width": 1180, "height": 820}
PORTRAIT = {"width": 820, "height": 1180}
PHONE = {"width": 390, "height": 780}

STEP_REPLIES = ("They are set", "Yes, go on", "Done", "Bad settings")


def starting(*names):
    return re.compile(rf"^({'|'.join(map(re.escape, names))})(?!\w)")


class Person:
    def __init__(self, browser, address, size=TABLET, **options):
        context = browser.new_context(viewport=size, has_touch=True, ignore_https_errors=True, **options)
        context.set_default_timeout(60_000)
        self.page = page = context.new_page()
        self.faults = []
        own = ("", urlsplit(address).netloc)  # a data: address has no host
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", lambda line: "Content Security" in line.text and self.faults.append(line.text))
        context.on("request", lambda request: urlsplit(request.url).netloc in own or self.faults.append(request.url))
        page.goto(address)

    @property
    def notices(self):
        return self.page.get_by_role("alert")

    @property
    def lamp(self):
        return self.page.get_by_role("status")

    @property
    def refusal(self):
        return self.page.locator(".refusal")

    def button(self, *names):
        """The button whose name starts with any of these words."""
        return self.page.get_by_role("button", name=starting(*names))

    def link(self, name):
        return self.page.locator("main").get_by_role("link", name=starting(name))

    def tap(self, *names):
        for name in names:
            self.button(name).first.tap()

    def follow(self, *names):
        for name in names:
            self.link(name).first.tap()

    def go_to(self, screen, *links):
        self.page.get_by_role("navigation").get_by_role("link", name=screen).tap()
        self.follow(*links)

    def field(self, label):
        return self.page.get_by_label(re.compile(rf"^{re.escape(label)}", re.IGNORECASE)).last

    def fill(self, label, text):
        self.field(label).fill(text)

    def tick(self, name):
        self.page.get_by_role("checkbox", name=starting(name)).tap()

    def submit(self, name):
        """Sends the open sheet, and waits for the service to take it."""
        sheet = self.page.get_by_role("dialog")
        sheet.get_by_role("button", name=starting(name)).tap()
        expect(sheet).to_have_count(0)

    def download(self, name):
        with self.page.expect_download() as download:
            self.follow(name)
        return Path(download.value.path()).read_text(encoding="utf-8-sig")

    def sees(self, title):
        expect(self.page.get_by_role("heading", level=1)).to_contain_text(title)

    def reads(self, text):
        expect(self.page.locator("main")).to_contain_text(text)

    def codes(self):
        """Those of the question's parts, as shown."""
        codes = self.page.locator(".part .code")
        codes.first.wait_for()
        return codes.all_text_contents()

    def pick(self, *codes):
        self.tap(*(f"Part {code}" for code in codes))

    def picked(self):
        return self.page.locator(".part.picked .code").all_text_contents()

    def send(self):
        button = self.page.locator(".send").element_handle()
        button.tap()
        button.wait_for_element_state("hidden")

    def start(self):
        self.sees("Ready to make")
        if self.button("Arm").count():
            self.tap("Arm")
        self.tap("Start")

    def make_parts(self):
        """Starts the round, does each step, blames any fault on the settings, and returns the codes to judge."""
        ready, step = self.button("Start"), self.button(*STEP_REPLIES)
        question = self.page.locator(".part").first
        while True:
            self.page.locator(".scene:not(.settling)").filter(has=ready.or_(step).or_(question)).wait_for()
            if question.count():
                return self.codes()
            title = self.page.get_by_role("heading", level=1).element_handle()
            step.tap() if step.count() else self.start()
            title.wait_for_element_state("hidden")

    def choose_file(self, name, text):
        self.page.locator("[type=file]").set_input_files(
            {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
        )

    def finish_by_hand(self):
        self.sees("Put the production settings back")
        self.tap("They are back")
        self.sees("This campaign is finished")
