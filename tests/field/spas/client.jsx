import { hydrateRoot } from "react-dom/client";
import { Product } from "./shop.jsx";

const props = JSON.parse(document.getElementById("props").textContent);
hydrateRoot(document.getElementById("root"), <Product {...props} />);
