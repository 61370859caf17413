// The server's token: asked for once, and kept for as long as the tab is open.

import { $ } from "./dom.js";

const key = "flymem token";
let asking = null;

export const token = () => sessionStorage.getItem(key);

// Resolves when the user has given a token. Requests that are refused together share one question.
export function askForToken() {
  asking ??= new Promise((resolve) => {
    $("token-problem").textContent = token() ? "The server refused that token." : "";
    $("token").value = "";
    $("sign-in").onsubmit = () => sessionStorage.setItem(key, $("token").value.trim());
    $("sign-in").onclose = () => {
      asking = null;
      resolve();
    };
    $("sign-in").showModal();
  });
  return asking;
}
