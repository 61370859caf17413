import { $ } from "./dom.js";

// Returns a function that runs an async job, and shows its error in a paragraph. Calls that come
// while it runs make it run once more afterwards, so drawing never queues up requests, and the last
// answer is always for the latest input. The region is marked busy meanwhile.
export function task(region, job, problem = $("problem")) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    region.ariaBusy = "true";
    while (wanted) {
      wanted = false;
      try {
        await job();
        problem.textContent = "";
      } catch (error) {
        problem.textContent = error.message;
      }
    }
    running = false;
    region.ariaBusy = null;
  };
}
