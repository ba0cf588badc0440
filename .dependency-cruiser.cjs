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
    layer('core', 'classes|programs|compiler|array|nooocl|cli|index'),
    layer('programs', 'classes|compiler|array|nooocl|cli|index'),
    layer('classes', 'compiler|array|nooocl|cli|index'),
    layer('compiler', 'core/(?!checks)|classes|programs|array|nooocl|cli|index'),
    layer('array', 'nooocl|cli'),
    layer('nooocl', 'compiler|array|cli'),
  ],
  options: {
    // Imports of types count too.
    tsPreCompilationDeps: true,
    includeOnly: '^(lib|scripts|benchmark)/',
  },
}
