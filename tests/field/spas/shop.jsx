// One shop, rendered on the server and hydrated in the browser. A live price comes only then.
import { useEffect, useState } from "react";

export function Product({ name, isLive }) {
  const [price, setPrice] = useState(isLive ? null : "19.00");
  useEffect(() => {
    if (isLive) fetch(`/price?of=${name}`).then((answer) => answer.text()).then(setPrice);
  }, []);
  return (
    <main>
      <h1>{name}</h1>
      <p>The {name} is made of steel, holds two litres, and comes with a five-year guarantee.</p>
      <p>Price: {price ? <b>{price} EUR</b> : <span className="pending" />}</p>
    </main>
  );
}
