// Unpacks the charts and rows that the page holds.

const ARRAY_TYPES = { f4: Float32Array, f8: Float64Array, i4: Int32Array, u1: Uint8Array };

async function unpack() {
  const letters = atob(byId("block").textContent);
  const bytes = new Uint8Array(letters.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = letters.charCodeAt(at);
  const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const block = await new Response(inflated).arrayBuffer();
  return JSON.parse(byId("description").textContent, (_, value) =>
    value?.stored ? new ARRAY_TYPES[value.stored](block, value.start, value.length) : value,
  );
}

const { palette, fontSize, rows, exhibits: descriptions } = await unpack();
const everyRow = Array.from(rows.numbers.keys());

const rowName = (row) => rows.labels?.[row] ?? `Row ${whole(rows.numbers[row])}`;

function fieldText({ levels, values }, row) {
  return levels ? (levels[values[row]] ?? "missing") : precise(values[row]);
}
