// Browsers that block site data throw on any use of storage; the page then just forgets.

export function recall(name) {
  try {
    return localStorage.getItem(`crowdal:${name}`);
  } catch {
    return null;
  }
}

export function remember(name, value) {
  try {
    localStorage.setItem(`crowdal:${name}`, value);
  } catch {}
}
