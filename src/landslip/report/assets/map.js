// Map coordinates are metres from the south-west corner. Text goes in through textContent, never as markup.
const data = JSON.parse(document.getElementById("map-data").textContent);
const extent = [[0, 0], data.size];
const map = L.map("map", { crs: L.CRS.Simple, minZoom: -20, zoomSnap: 0.25, preferCanvas: true, attributionControl: false });
map.fitBounds(extent, { animate: false });
map.setMinZoom(map.getZoom() - 1).setMaxZoom(map.getZoom() + 6);

function line(parent, text, colour) {
  const row = parent.appendChild(document.createElement("div"));
  if (colour) {
    const swatch = row.appendChild(document.createElement("span"));
    swatch.className = "swatch";
    swatch.style.background = `rgb(${colour})`;
  }
  row.append(text);
  return row;
}

const layers = {};
if (data.hillshade) layers.Hillshade = L.imageOverlay(data.hillshade, extent, { zIndex: 1, alt: "Hillshade" }).addTo(map);
data.overlays.forEach((overlay, number) => {
  layers[overlay.name] = L.imageOverlay(overlay.image, extent, { className: "cells", zIndex: 2 + number, alt: overlay.name });
  if (overlay.shown) layers[overlay.name].addTo(map);
});
const dot = { radius: data.landslides.length > 1000 ? 1.5 : 3, color: "black", weight: 0.4, fillColor: data.landslideColour, fillOpacity: 1, interactive: false };
layers.Landslides = L.layerGroup(data.landslides.map((place) => L.circleMarker(place, dot))).addTo(map);
L.control.layers(null, layers, { collapsed: false }).addTo(map);
L.control.scale({ imperial: false }).addTo(map);

const key = L.control({ position: "bottomright" });
key.onAdd = () => L.DomUtil.create("div", "key");
key.addTo(map);
function drawKey() {
  const box = key.getContainer();
  box.replaceChildren();
  for (const overlay of data.overlays.filter((each) => map.hasLayer(layers[each.name]))) {
    line(box, overlay.name).style.fontWeight = "bold";
    for (const [name, colour] of [...overlay.key].reverse()) line(box, name, colour);
  }
}
map.on("overlayadd overlayremove", drawKey);
drawKey();

const values = new Image();
values.src = data.values;
const probe = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
map.on("click", ({ latlng }) => {
  const across = latlng.lng / data.size[1];
  const up = latlng.lat / data.size[0];
  probe.clearRect(0, 0, 1, 1);
  probe.drawImage(values, -Math.floor(across * values.width), -Math.floor((1 - up) * values.height));
  const [score, uncertainty, codes] = probe.getImageData(0, 0, 1, 1).data;
  const [west, south, east, north] = data.bounds;
  const box = document.createElement("div");
  if (codes % 16) {
    const spread = data.hasUncertainty ? ` ± ${(uncertainty / 100).toFixed(2)}` : "";
    line(box, `Score ${(score / 100).toFixed(2)}${spread}: ${data.classNames[(codes % 16) - 1]}`).style.fontWeight = "bold";
    if (codes >> 4) line(box, data.applicabilityNames[(codes >> 4) - 1]);
  } else {
    line(box, "Not mapped");
  }
  line(box, `x ${(west + across * (east - west)).toPrecision(8)}, y ${(south + up * (north - south)).toPrecision(8)}`);
  L.popup().setLatLng(latlng).setContent(box).openOn(map);
});
