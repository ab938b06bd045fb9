// Places labelled boxes so that linked ones are near and none overlap. The same graph always gets the same picture.

const ROUNDS = 120;
const GAP = { x: 18, y: 16 };
const MARGIN = 12;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

/** Sets `x` and `y` on each box of `{width, height}`. `links` are pairs of indices. */
export function layOut(boxes, links, width, height) {
  boxes.forEach((box, at) => {
    box.x = Math.sqrt(at) * Math.cos(at * GOLDEN_ANGLE);
    box.y = Math.sqrt(at) * Math.sin(at * GOLDEN_ANGLE);
  });
  relax(boxes, hops(boxes.length, links));
  stretch(boxes, "x", "width", width);
  stretch(boxes, "y", "height", height);
  for (let round = 0; round < 4 * ROUNDS && separate(boxes); round++) {
    for (const box of boxes) {
      box.x = clamp(box.x, MARGIN + box.width / 2, width);
      box.y = clamp(box.y, MARGIN + box.height / 2, height);
    }
  }
}

const clamp = (value, inset, size) => Math.max(inset, Math.min(size - inset, value));

/** The number of links between each two boxes. Those with no path get a middling one, which keeps islands close. */
function hops(size, links) {
  const far = Array.from({ length: size }, (_, a) => Array.from({ length: size }, (_, b) => (a === b ? 0 : Infinity)));
  for (const [a, b] of links) if (a !== b) far[a][b] = far[b][a] = 1;
  for (let via = 0; via < size; via++) {
    for (const row of far) for (let b = 0; b < size; b++) row[b] = Math.min(row[b], row[via] + far[via][b]);
  }
  const apart = Math.max(1, ...far.flat().filter(Number.isFinite)) * 0.4 + 1;
  return far.map((row) => row.map((value) => (value === Infinity ? apart : value)));
}

/** Stress majorisation: each box moves to where the others, the near ones most, would have it. */
function relax(boxes, far) {
  for (let round = 0; round < ROUNDS && boxes.length > 1; round++) {
    boxes.forEach((box, a) => {
      let [x, y, weights] = [0, 0, 0];
      boxes.forEach((other, b) => {
        if (a === b) return;
        const weight = far[a][b] ** -2;
        const scale = far[a][b] / (Math.hypot(box.x - other.x, box.y - other.y) || 1);
        x += weight * (other.x + scale * (box.x - other.x));
        y += weight * (other.y + scale * (box.y - other.y));
        weights += weight;
      });
      [box.x, box.y] = [x / weights, y / weights];
    });
  }
}

function stretch(boxes, axis, extent, size) {
  const values = boxes.map((box) => box[axis]);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  for (const box of boxes) {
    const inset = 2 * MARGIN + box[extent] / 2;
    box[axis] = high - low < 0.1 ? size / 2 : inset + ((box[axis] - low) / (high - low)) * (size - 2 * inset);
  }
}

/** How far two boxes reach into each other's room along each axis. They overlap if both are positive. */
export const overlap = (a, b, gap = GAP) => [
  (a.width + b.width) / 2 + gap.x - Math.abs(a.x - b.x),
  (a.height + b.height) / 2 + gap.y - Math.abs(a.y - b.y),
];

/** Pushes overlapping boxes apart the shorter way. Tells whether any moved. */
function separate(boxes) {
  let moved = false;
  boxes.forEach((a, at) => {
    for (const b of boxes.slice(at + 1)) {
      const [across, down] = overlap(a, b);
      if (across < 1 || down < 1) continue;
      const [axis, depth] = across < down ? ["x", across] : ["y", down];
      const push = (a[axis] < b[axis] ? -depth : depth) / 2;
      a[axis] += push;
      b[axis] -= push;
      moved = true;
    }
  });
  return moved;
}
