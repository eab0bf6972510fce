// The build bundles these files as their text.
declare module "*.yaml" {
  const text: string;
  export default text;
}
declare module "*/alerts.json" {
  const text: string;
  export default text;
}
