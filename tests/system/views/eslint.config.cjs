const { configs } = require("@eslint/js");
const globals = require("globals");

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "srcdoc"];

module.exports = [
  configs.recommended,
  {
    files: ["**/*.js"],
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-restricted-properties": [
        "error",
        ...markup.map((property) => ({ property, message: "Build nodes with h() instead." })),
      ],
      "prefer-const": "error",
    },
  },
  { files: ["**/*.cjs"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
