// The rules for imports in lib/. scripts/check-rust-imports.mjs has those for src/.

/**
 * @param {string} folder
 * @param {string} forbidden
 */
const layer = (folder, forbidden) => ({
  name: `layer-${folder}`,
  severity: 'error',
  from: { path: `^lib/${folder}/` },
  to: { path: `^lib/(${forbidden})` },
})

module.exports = {
  forbidden: [
    { name: 'no-circles', severity: 'error', from: {}, to: { circular: true } },
    layer('core', 'classes|programs|compiler|host|array|kernel|linalg|nooocl|cli|index'),
    layer('programs', 'classes|compiler|host|array|kernel|linalg|nooocl|cli|index'),
    layer('classes', 'compiler|host|array|kernel|linalg|nooocl|cli|index'),
    layer('compiler', 'core/(?!checks|token-map)|classes|programs|host|array|kernel|linalg|nooocl|cli|index'),
    layer('host', 'core/(?!extension)|classes|programs|array|kernel|linalg|nooocl|cli'),
    layer('array', 'core/(?!extension)|classes|programs|kernel|linalg|nooocl|cli'),
    layer('kernel', 'core/(?!extension)|classes|programs|array|linalg|nooocl|cli'),
    layer('linalg', 'core/(?!extension)|classes|programs|kernel|nooocl|cli'),
    layer('zip', '(?!zip)'),
    layer('nooocl', 'compiler|host|array|kernel|linalg|cli'),
  ],
  options: {
    // Imports of types count too.
    tsPreCompilationDeps: true,
    includeOnly: '^(lib|scripts|benchmark)/',
  },
}
