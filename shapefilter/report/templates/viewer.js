// A shape to turn, with a graph over it. It is rasterised here, so that it needs no WebGL.

const CLAY = [0.64, 0.74, 0.87].map((share) => 255 * share);
const STRAY = [240, 176, 140]; // of a floor and specks
const RING = "#e0281e";
const LEAST_RING = 9; // pixels
const CREASE_COSINE = 0.65;
const MAX_NEIGHBOURS = 24;

// Undoes `packed` in portraits.py.
function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

function runningSums(steps) {
  let sum = 0;
  return steps.map((step) => (sum += step));
}

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const minus = (a, b) => [a[0] - b[0], a[1] - b[1], a[2] - b[2]];

function unit(vector) {
  const length = Math.hypot(...vector) || 1;
  return vector.map((part) => part / length);
}

// Faces may be wound either way, so each corner's normal is on the side of its own face's.
function cornerNormals(points, corners) {
  const normals = [];
  const around = points.map(() => []);
  for (let at = 0; at < corners.length; at += 3) {
    const u = minus(points[corners[at + 1]], points[corners[at]]);
    const v = minus(points[corners[at + 2]], points[corners[at]]);
    const area = [u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]];
    normals.push({ area, direction: unit(area) });
    for (let corner = at; corner < at + 3; corner++) around[corners[corner]].push(normals.at(-1));
  }
  return corners.map((vertex, corner) => {
    const { direction } = normals[Math.floor(corner / 3)];
    const sum = [...direction];
    for (const other of around[vertex].slice(0, MAX_NEIGHBOURS)) {
      const cosine = dot(direction, other.direction);
      if (Math.abs(cosine) < CREASE_COSINE) continue;
      for (let axis = 0; axis < 3; axis++) sum[axis] += Math.sign(cosine) * other.area[axis];
    }
    return unit(sum);
  });
}

// The same lamps as in render.py.
function lit(x, y, z) {
  const key = Math.max(0, -0.56 * x - 0.58 * y - 0.59 * z);
  const fill = Math.max(0, 0.7 * x + 0.1 * y - 0.7 * z);
  return 0.36 - 0.08 * y + 0.72 * key + 0.15 * fill;
}

// Where an edge crosses row y, or NaN. A row through a triangle crosses exactly two of its edges.
function crossing(x0, y0, x1, y1, y) {
  return y0 <= y === y1 <= y ? NaN : (x0 * (y1 - y) - x1 * (y0 - y)) / (y1 - y0);
}

// The camera's rows point right, down and away. `seen` holds the points in pixels.
function rasterise(image, seen, { corners, normals, ownFaces }, [right, down, away], reach) {
  const { width, height, data } = image;
  const depths = new Float32Array(width * height).fill(Infinity);
  for (let at = 0; at < corners.length; at += 3) {
    const [ax, ay, az] = seen[corners[at]];
    const [bx, by, bz] = seen[corners[at + 1]];
    const [cx, cy, cz] = seen[corners[at + 2]];
    const area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay);
    if (!area) continue;
    const [red, green, blue] = at < 3 * ownFaces ? CLAY : STRAY;
    const side = area > 0 ? -1 : 1;
    const light = (n) => lit(side * dot(right, n), side * dot(down, n), side * dot(away, n));
    const la = light(normals[at]), lb = light(normals[at + 1]), lc = light(normals[at + 2]);
    const du = (cy - ay) / area, dv = (ay - by) / area;
    const bottom = Math.min(height, Math.max(ay, by, cy));
    for (let y = Math.max(0, Math.ceil(Math.min(ay, by, cy))); y < bottom; y++) {
      const ab = crossing(ax, ay, bx, by, y), bc = crossing(bx, by, cx, cy, y);
      const ca = crossing(cx, cy, ax, ay, y);
      const one = Number.isNaN(ab) ? ca : ab, other = Number.isNaN(bc) ? ca : bc;
      const left = Math.max(0, Math.ceil(Math.min(one, other)));
      const end = Math.min(width, Math.max(one, other));
      let u = du * (left - ax) + ((ax - cx) * (y - ay)) / area;
      let v = dv * (left - ax) + ((bx - ax) * (y - ay)) / area;
      for (let x = left; x < end; x++, u += du, v += dv) {
        const pixel = y * width + x, z = az + u * (bz - az) + v * (cz - az);
        if (z >= depths[pixel]) continue;
        depths[pixel] = z;
        const shade = (la + u * (lb - la) + v * (lc - la)) * (1 - 0.16 * Math.max(-1, Math.min(2, z / reach)));
        data[4 * pixel] = shade * red;
        data[4 * pixel + 1] = shade * green;
        data[4 * pixel + 2] = shade * blue;
        data[4 * pixel + 3] = 255;
      }
    }
  }
}

function stroke(pen, colour, width) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.stroke();
}

class Viewer {
  constructor(canvas, colours) {
    Object.assign(this, { canvas, colours, model: null, graph: null, dragging: false });
    this.buffer = document.createElement("canvas");
    let last;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      [this.dragging, last] = [true, event];
    };
    canvas.onpointermove = (event) => {
      if (!this.dragging || event.pointerId !== last.pointerId) return;
      this.yaw -= (event.clientX - last.clientX) / 120;
      this.pitch = Math.max(-1.57, Math.min(1.57, this.pitch + (event.clientY - last.clientY) / 120));
      last = event;
      this.redraw();
    };
    canvas.onlostpointercapture = () => {
      this.dragging = false;
      this.redraw();
    };
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.zoom = Math.max(0.2, Math.min(5, this.zoom * Math.exp(-event.deltaY / 600)));
      this.redraw();
    };
    new ResizeObserver(() => this.redraw()).observe(canvas);
  }

  // Starts from the thumbnail's point of view. A null model clears the picture.
  // Each of the `spots` is ringed. It is a centre and a radius, in the file's units.
  show(model, spots = []) {
    if (model) {
      const [xs, ys, zs] = model.steps.map(runningSums);
      const points = xs.map((x, at) => [x, ys[at], zs[at]]);
      const corners = runningSums(model.cornerSteps);
      const scale = Math.hypot(...model.placing[0].slice(0, 3));
      const rings = spots.map((spot) => [model.placing.map((row) => dot(row, spot) + row[3]), scale * spot[3]]);
      model = { ...model, points, corners, rings, normals: cornerNormals(points, corners) };
    }
    Object.assign(this, { model, yaw: 0, pitch: 0.35, zoom: 1 });
    this.redraw();
  }

  redraw() {
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.draw();
    });
  }

  draw() {
    const { canvas, buffer, model } = this;
    const { clientWidth: width, clientHeight: height } = canvas;
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    if (!model || !width || !height) return;
    const [cy, sy] = [Math.cos(this.yaw), Math.sin(this.yaw)];
    const [cp, sp] = [Math.cos(this.pitch), Math.sin(this.pitch)];
    const camera = [[cy, 0, sy], [sp * sy, cp, -sp * cy], [-cp * sy, sp, cp * cy]];
    const reach = 0.45 * this.zoom * Math.min(width, height);
    const project = (point, samples) => {
      const [x, y, z] = camera.map((row) => (dot(row, point) * reach) / model.radius);
      return [samples * (x + width / 2), samples * (y + height / 2), z];
    };

    const samples = this.dragging ? 1 : 2;
    const image = new ImageData(samples * width, samples * height);
    rasterise(image, model.points.map((point) => project(point, samples)), model, camera, reach);
    Object.assign(buffer, { width: image.width, height: image.height });
    buffer.getContext("2d").putImageData(image, 0, 0);
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.drawImage(buffer, 0, 0, width, height);
    const graph = model.graphs[this.graph];
    if (graph) this.drawGraph(pen, graph, graph.points.map((point) => project(point, 1)));
    for (const [centre, radius] of model.rings) {
      const [x, y] = project(centre, 1);
      pen.beginPath();
      pen.arc(x, y, Math.max(LEAST_RING, (radius * reach) / model.radius + 3), 0, 2 * Math.PI);
      stroke(pen, "#ffffffb0", 5);
      stroke(pen, RING, 2.5);
    }
  }

  drawGraph(pen, { edges, kinds }, seen) {
    pen.beginPath();
    for (const [from, to] of edges) {
      pen.moveTo(seen[from][0], seen[from][1]);
      pen.lineTo(seen[to][0], seen[to][1]);
    }
    stroke(pen, "#ffffffb0", 4.5);
    stroke(pen, "#1a1e26", 2);
    for (const node of [...seen.keys()].sort((a, b) => seen[b][2] - seen[a][2])) {
      pen.beginPath();
      pen.arc(seen[node][0], seen[node][1], kinds[node] === "regular" ? 4 : 6.5, 0, 2 * Math.PI);
      pen.fillStyle = this.colours[kinds[node]];
      pen.fill();
      stroke(pen, "#1a1e26", 1.5);
    }
  }
}
