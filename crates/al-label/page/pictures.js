// Gives tiles their images. Hundreds of requests would take seconds, so small images come in bundles.

import { pictureAddress, send } from "./project.js";

const BUNDLE_SIZE = 100;

export async function fillPictures(items) {
  const fetchFrom = async (start) => {
    const objects = items.slice(start, start + BUNDLE_SIZE).map((item) => item.object);
    return objects.length ? (await send("pictures", { objects })).json() : [];
  };
  // Each image that is not in its bundle is asked for alone, and says for itself if it is missing.
  const bundleFrom = (start) => fetchFrom(start).catch(() => []);
  let coming = bundleFrom(0);
  for (let start = 0; items[start]?.node.isConnected; start += BUNDLE_SIZE) {
    const bundle = await coming;
    coming = bundleFrom(start + BUNDLE_SIZE);
    items.slice(start, start + BUNDLE_SIZE).forEach((item, index) => {
      item.image.src = bundle[index] ?? pictureAddress(item.object);
    });
  }
}
