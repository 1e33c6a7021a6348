# What selene needs to know of Neovim's Lua.
base: lua51
globals:
  vim:
    any: true
  assert:
    args:
      - type: any
      - type: any
        required: false
