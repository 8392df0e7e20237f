import { renderToString } from "react-dom/server";
import { Product } from "./shop.jsx";

const pages = JSON.parse(process.argv[2]).map((props) => renderToString(<Product {...props} />));
console.log(JSON.stringify(pages));
