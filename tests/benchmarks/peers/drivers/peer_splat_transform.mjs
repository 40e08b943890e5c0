// Times the renderer behind splat-transform's picture output, without its WebP encoder.
// Its argument is the job that job.py describes.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';

const load = (file) => import(pathToFileURL(join(process.env.EWA_PEERS, 'node', file)));
const { st, pc, webgpu } = await load('packages.mjs');

const { input, cameras, size: [width, height] } = JSON.parse(process.argv[2]);

// The engine expects a browser; this is as much of one as it needs.
const canvas = { width: 1, height: 1, getContext: () => null, getBoundingClientRect: () => canvas };
Object.assign(globalThis, webgpu.globals, {
    window: { navigator: { gpu: webgpu.create([]) } },
    document: { createElement: () => canvas }
});
const device = new pc.WebgpuGraphicsDevice(canvas, { antialias: false, depth: false });
await device.createDevice();
device.wgpu.addEventListener('uncapturederror', ({ error }) => {
    console.error(error.message);
    process.exit(1);
});

const fileSystem = new st.MemoryReadFileSystem();
fileSystem.set('scene.ply', readFileSync(input));
const [source] = await st.readFile({ filename: 'scene.ply', inputFormat: 'ply', fileSystem });
const scene = new st.SceneRenderer(device, source, st.createChunkDataPool(), {
    projection: 'pinhole',
    width,
    height,
    background: { r: 0, g: 0, b: 0, a: 1 }
});
await scene.upload();

const ms = [];
for (const { position, target, up, fov } of cameras) {
    const start = performance.now();
    await scene.render({
        position: new pc.Vec3(position),
        target: new pc.Vec3(target),
        up: new pc.Vec3(up),
        fovY: (fov * Math.PI) / 180,
        width,
        height,
        near: 0.2
    });
    ms.push(performance.now() - start);
}
process.stdout.write(`${JSON.stringify(ms)}\n`, () => process.exit(0));
