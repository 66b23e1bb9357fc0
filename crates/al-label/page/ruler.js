// Lengths on the zoomed image: a scale bar, and a line that is dragged to measure.

import { html, setText, svg } from "./dom.js";
import { lengthText, roundLength } from "./scale.js";

// Gives what to lay over an `image` that has loaded, and a caption for beneath it.
export function ruler({ naturalWidth: width, naturalHeight: height }, pixelUm) {
  const side = pixelUm ?? 1;
  const barLength = roundLength((side * width) / 2);
  const [margin, barPx] = [0.03 * Math.min(width, height), barLength / side];
  const bar = svg("line", { x1: margin, x2: margin + barPx, y1: height - margin, y2: height - margin });
  const line = svg("line", {});
  // It fits its frame just as the image does, so its units are the image's pixels.
  const overlay = svg("svg", { viewBox: `0 0 ${width} ${height}` }, bar, line);
  const reading = html("span", {}, "Drag to measure.");
  const unknown = pixelUm ? "" : " The size of a pixel is not known.";
  const caption = html("figcaption", { className: "hint" }, `The bar is ${lengthText(barLength, pixelUm)}.${unknown} `, reading);

  const pointOf = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(overlay.getScreenCTM().inverse());
  overlay.onpointerdown = (down) => {
    const from = pointOf(down);
    overlay.setPointerCapture(down.pointerId);
    overlay.onpointermove = (move) => {
      const to = pointOf(move);
      for (const [name, value] of Object.entries({ x1: from.x, y1: from.y, x2: to.x, y2: to.y })) line.setAttribute(name, value);
      reading.className = "length";
      setText(reading, lengthText(side * Math.hypot(to.x - from.x, to.y - from.y), pixelUm));
    };
  };
  overlay.onlostpointercapture = () => (overlay.onpointermove = null);
  return [overlay, caption];
}
