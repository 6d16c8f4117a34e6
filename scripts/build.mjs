// Does all the set-up: packages, LLVM, the addon and dist/.
import { setUp } from './steps.mjs';

setUp();
