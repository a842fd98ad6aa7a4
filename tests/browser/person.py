"""Works the page by touch, finding things by the words on the screen."""

import re

from playwright.sync_api import expect

TABLET = {"width": 1180, "height": 820}
PORTRAIT = {"width": 820, "height": 1180}
PHONE = {"width": 390, "height": 780}


class Person:
    def __init__(self, browser, address, size=TABLET, **options):
        context = browser.new_context(viewport=size, has_touch=True, **options)
        context.set_default_timeout(60_000)
        self.page = page = context.new_page()
        self.faults = []
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", lambda line: "Content Security" in line.text and self.faults.append(line.text))
        page.on("request", lambda request: request.url.startswith(address) or self.faults.append(request.url))
        page.goto(address)

    @property
    def notices(self):
        return self.page.get_by_role("alert")

    @property
    def lamp(self):
        return self.page.get_by_role("status")

    def button(self, name):
        """The button whose name starts with these words."""
        return self.page.get_by_role("button", name=re.compile(rf"^{re.escape(name)}\b"))

    def tap(self, *names):
        for name in names:
            self.button(name).tap()

    def go_to(self, screen):
        self.page.get_by_role("navigation").get_by_role("link", name=screen).tap()

    def sees(self, title):
        expect(self.page.get_by_role("heading", level=1)).to_contain_text(title)

    def codes(self):
        """Those of the question's parts, as shown."""
        codes = self.page.locator(".part .code")
        codes.first.wait_for()
        return codes.all_text_contents()

    def pick(self, *codes):
        self.tap(*(f"Part {code}" for code in codes))

    def picked(self):
        return self.page.locator(".part.picked .code").all_text_contents()

    def start(self):
        self.sees("Ready to make")
        if self.button("Arm").count():
            self.tap("Arm")
        self.tap("Start")

    def make_parts(self):
        """Starts the round, says what came of any part that the machine faults on, and returns the codes to judge."""
        ready, faulted = self.button("Start"), self.button("Bad settings")
        question = self.page.locator(".part").first
        while True:
            self.page.locator(".scene:not(.settling)").filter(has=ready.or_(faulted).or_(question)).wait_for()
            if question.count():
                return self.codes()
            title = self.page.get_by_role("heading", level=1).element_handle()
            self.tap("Bad settings") if faulted.count() else self.start()
            title.wait_for_element_state("hidden")
