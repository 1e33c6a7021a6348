import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

export default defineConfig({ ignores: ["dist"] }, js.configs.recommended, {
  files: ["**/*.{ts,tsx}"],
  extends: [typescript.configs.strictTypeChecked],
  languageOptions: { parserOptions: { projectService: true } },
  rules: {
    "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
    "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
    // VS Code's API is declared with classes, and takes any object of the same shape.
    "@typescript-eslint/no-unsafe-class-instance-assignment": "off",
    "no-restricted-syntax": [
      "error",
      {
        selector: ":matches(Identifier, JSXIdentifier)[name=/innerHTML|outerHTML|insertAdjacentHTML|supportHtml/i]",
        message: "What lanes write must stay text.",
      },
    ],
  },
});
