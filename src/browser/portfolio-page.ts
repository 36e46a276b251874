// The script of the page for several projects. The page is readable without it.
import { enablePage } from './page.ts';
import { enablePortfolioControls } from './portfolio-controls.ts';

enablePortfolioControls();
enablePage();
