import { follow } from "./core/live.js";
import { keepPageForOffline } from "./core/offline.js";
import { App } from "./shell/app.js";
import { html, render } from "./ui/html.js";

render(html`<${App} />`, document.getElementById("app"));
follow(new URLSearchParams(location.search).get("machine"));
keepPageForOffline();
