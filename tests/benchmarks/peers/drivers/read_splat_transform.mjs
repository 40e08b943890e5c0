// Prints the milliseconds that splat-transform's library takes to read a scene into columns.
import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { pathToFileURL } from 'node:url';

const { st } = await import(pathToFileURL(join(process.env.EWA_PEERS, 'node', 'packages.mjs')));

const start = performance.now();
const [path, fileSystem] = [process.argv[2], new st.MemoryReadFileSystem()];
const filename = basename(path);
fileSystem.set(filename, readFileSync(path));
const [source] = await st.readFile({ filename, inputFormat: st.getInputFormat(filename), fileSystem });
await st.materializeToDataTable(source, st.createChunkDataPool());
process.stdout.write(`[${performance.now() - start}]\n`, () => process.exit(0));
