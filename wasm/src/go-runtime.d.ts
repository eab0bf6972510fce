// The build resolves this to wasm_exec.js of the Go that compiles the engine.
declare module "go-runtime";
