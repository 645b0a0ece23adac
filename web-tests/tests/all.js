// One process runs every test, so that each browser starts once.

import "./animator.js";
import "./demonstrations.js";
import "./editor.js";
import "./files.js";
import "./layout.js";
import "./safety.js";
import "./static.js";
import "./views.js";
