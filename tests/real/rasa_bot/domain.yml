version: "3.1"
intents: [greet, ask_hours, send_parcel, inform]
entities: [city, parcels]
slots:
  city:
    type: text
    influence_conversation: false
    mappings:
      - {type: from_entity, entity: city}
  parcels:
    type: text
    influence_conversation: false
    mappings:
      - {type: from_entity, entity: parcels}
forms:
  pickup_form:
    required_slots: [city, parcels]
responses:
  utter_welcome:
    - text: Welcome to the parcel service.
      buttons:
        - {title: Send a parcel, payload: /send_parcel}
        - {title: Opening hours, payload: /ask_hours}
  utter_hours:
    - text: We collect from 8:00 to 18:00.
  utter_ask_city:
    - text: Which city shall we collect from?
  utter_ask_parcels:
    - text: How many parcels are there?
  utter_booked:
    - text: "Pickup booked: {parcels} from {city}."
  utter_goodbye:
    - text: Thank you for sending with us.
