// The name under which the project knows this tab, and so its objects and its undo.
//
// It is the browser's own random word and the lowest number that no other tab holds. A tab that is
// closed and opened again therefore finds its work as it left it.

localStorage.browser ??= crypto.randomUUID().slice(0, 8);

// Resolves to whether the lock was won. It is then held for as long as the page lives.
function hold(number, options) {
  return new Promise((resolve) => {
    const keep = (lock) => {
      resolve(Boolean(lock));
      return lock && new Promise(() => {});
    };
    navigator.locks.request(`tab ${number}`, options, keep).catch(() => resolve(false));
  });
}

async function claim() {
  // After a reload, the page before this one may take a moment to let go.
  if (sessionStorage.tab && (await hold(sessionStorage.tab, { signal: AbortSignal.timeout(500) }))) return sessionStorage.tab;
  for (let number = 1; ; number++) {
    if (await hold(number, { ifAvailable: true })) return number;
  }
}

sessionStorage.tab = await claim();
export const tab = `${localStorage.browser}-${sessionStorage.tab}`;
